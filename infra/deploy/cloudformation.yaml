AWSTemplateFormatVersion: "2010-09-09"
Description: linkmill's DynamoDB table, and the policy for using it. Deploy it in the home region.

Parameters:
  TableName:
    Type: String
    Default: linkmill
    AllowedPattern: "[A-Za-z0-9_.-]{3,255}"
  ReplicaRegion1:
    Description: A region for gateways that only redirect, or empty.
    Type: String
    Default: ""
  ReplicaRegion2:
    Description: Another such region, or empty. An update of the stack can add or remove only one.
    Type: String
    Default: ""

Conditions:
  HasReplica1: !Not [!Equals [!Ref ReplicaRegion1, ""]]
  HasReplica2: !Not [!Equals [!Ref ReplicaRegion2, ""]]

Resources:
  Table:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Ref TableName
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: B }
        - { AttributeName: sk, AttributeType: B }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: sk, KeyType: RANGE }
      # Replicas are fed from the stream.
      StreamSpecification:
        StreamViewType: NEW_AND_OLD_IMAGES
      Replicas:
        - Region: !Ref AWS::Region
          DeletionProtectionEnabled: true
          PointInTimeRecoverySpecification:
            PointInTimeRecoveryEnabled: true
        - !If [HasReplica1, { Region: !Ref ReplicaRegion1 }, !Ref AWS::NoValue]
        - !If [HasReplica2, { Region: !Ref ReplicaRegion2 }, !Ref AWS::NoValue]

  # Nobody may write to a replica: a condition holds only in the region that checks it.
  Policy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: For linkmill serve in any role and region, and linkmill restore.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            # A transaction is authorised by its parts: get, put, delete and condition check.
            Action:
              - dynamodb:BatchGetItem
              - dynamodb:ConditionCheckItem
              - dynamodb:DeleteItem
              - dynamodb:DescribeTable
              - dynamodb:GetItem
              - dynamodb:PartiQLInsert
              - dynamodb:PutItem
              - dynamodb:Query
              - dynamodb:Scan # Only for backup and restore.
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: dynamodb:BatchGetItem
            Resource: !Sub arn:${AWS::Partition}:dynamodb:*:${AWS::AccountId}:table/${TableName}

Outputs:
  TableName:
    Description: The value for LINKMILL_DYNAMODB_TABLE.
    Value: !Ref Table
  PolicyArn:
    Value: !Ref Policy
